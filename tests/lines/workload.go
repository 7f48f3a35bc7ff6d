// Small functions that the compiler inlines, among maps and sorting.
package main

import (
	"fmt"
	"os"
	"sort"
	"strconv"
)

func scramble(state uint64) uint64 {
	return (state ^ state>>29) * 0x2545f4914f6cdd1d
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	totals := map[string]uint64{}
	for round := 0; round < rounds; round++ {
		var amounts []uint64
		for i := 0; i < 40000; i++ {
			amounts = append(amounts, scramble(uint64(i+round))>>40)
			totals[strconv.Itoa(i%3000)] += amounts[i]
		}
		sort.Slice(amounts, func(i, j int) bool { return amounts[i] < amounts[j] })
	}
	fmt.Println(len(totals))
}
