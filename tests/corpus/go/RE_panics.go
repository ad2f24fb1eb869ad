package main

func main() {
	var none []int
	println(none[1])
}
