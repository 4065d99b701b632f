package main

import (
	"math/rand/v2"
	"strings"
)

var vocabulary = strings.Fields(`the of and a to in is that it was for on are as with at be this have from or by one had not
	but what all were when we there can an your which their said if do will each about how up out them then many some so these
	Monday garden meeting "draft" budget recipe [[Projects]] #idea letter train window coffee chapter review it's café —`)

// prose returns a note of size bytes, the same for the same seed. Like real notes it
// has line breaks and quotes, which JSON must escape, and some text beyond ASCII.
func prose(seed, size int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	text := make([]byte, 0, size)
	for {
		word := vocabulary[random.IntN(len(vocabulary))] + " "
		if random.IntN(12) == 0 {
			word += "\n"
		}
		if len(text)+len(word) > size {
			return append(text, strings.Repeat("\n", size-len(text))...)
		}
		text = append(text, word...)
	}
}
