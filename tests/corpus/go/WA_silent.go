package main

func main() {
	println("only to standard error")
}
