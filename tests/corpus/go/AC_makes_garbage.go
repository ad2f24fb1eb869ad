package main

import "fmt"

func main() {
	var a, b int64
	fmt.Scan(&a, &b)
	kept := make([][]byte, 40)
	for i := 0; i < 200; i++ {
		kept[i%40] = make([]byte, 1<<20)
		for j := 0; j < 1<<20; j += 4096 {
			kept[i%40][j] = 1
		}
	}
	fmt.Println(a + b)
}
