// A workload that writes Go's own profiles of itself into the current directory: CPU with labels,
// heap, mutex, block and goroutine.
package main

import (
	"context"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var (
	kept [][]byte
	sink uint64
)

func rotate(value uint64, bits uint) uint64 { return value<<bits | value>>(64-bits) }

// It is too large to be inlined, unless a profile shows that it is hot.
func scramble(value uint64) uint64 {
	for round := uint64(0); round < 4; round++ {
		value = rotate(value, 7) ^ value*0x9e3779b97f4a7c15
		value = rotate(value, 13) + value>>3
		value = rotate(value, 17) ^ value*0xbf58476d1ce4e5b9
		value = rotate(value, 29) + value>>5 + round
		value = rotate(value, 31) ^ value*0x94d049bb133111eb
	}
	return value
}

//go:noinline
func compute(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
		for i := uint64(0); i < 100000; i++ {
			sink += scramble(sink + i)
		}
	}
}

// Each path has a stack of its own, and a third of the blocks stay in use.
//
//go:noinline
func allocate(path, depth int) {
	switch {
	case depth == 0:
		kept = append(kept, make([]byte, 16<<(len(kept)%9)))
		if len(kept)%3 != 0 {
			defer func() { kept[len(kept)-1] = nil }()
		}
	case path%2 == 0:
		allocate(path/2, depth-1)
	default:
		allocate(path/2, depth-1)
	}
}

func contend() {
	var lock sync.Mutex
	var group sync.WaitGroup
	for worker := 0; worker < 4; worker++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for turn := 0; turn < 10; turn++ {
				lock.Lock()
				time.Sleep(time.Millisecond)
				lock.Unlock()
			}
		}()
	}
	group.Wait()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pb.gz")
	must(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	for _, name := range []string{"cpu", "cpu-later"} {
		must(pprof.StartCPUProfile(create(name)))
		for _, tenant := range []string{"north", "south"} {
			labels := pprof.Labels("tenant", tenant, "phase", name)
			pprof.Do(context.Background(), labels, func(context.Context) {
				compute(300 * time.Millisecond)
			})
		}
		pprof.StopCPUProfile()
	}
	for path := 0; path < 1<<12; path++ {
		allocate(path, 12)
	}
	contend()
	runtime.GC()
	for _, name := range []string{"heap", "allocs", "mutex", "block", "goroutine"} {
		must(pprof.Lookup(name).WriteTo(create(name), 0))
	}
}
