package main

func main() {
	var kept []int
	for {
		kept = append(kept, 1)
	}
}
