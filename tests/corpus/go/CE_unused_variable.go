package main

func main() {
	sum := 0
}
