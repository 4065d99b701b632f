package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"plexus/bridges/workspace"
)

// search holds a vault's search to ripgrep's time on the same files, and to its hits.
func (b *bench) search() {
	english, cjk := englishLike(), cjkLike()
	for _, notes := range []int{6000, 60_000} {
		v := b.vault(english, notes)
		rare := english.rare(func(word string) bool { return len(word) == 6 })
		v.compare("a rare word, cold", v.cold, rare, goal{most: 2})
		v.compare("a rare word, warm", v.warm, rare, goal{most: 0.5})
		v.memory()
		v.compare("a rare word of 4 letters", v.warm, english.rare(func(word string) bool { return len(word) == 4 }), goal{})
		v.compare("3 letters, which no filter helps", v.warm, []string{"qzx"}, goal{})
		v.compare("a common word", v.warm, english.words[20:31], goal{})
		v.compare("a phrase of common words", v.warm, english.phrases(), goal{})
		v.close()
	}
	v := b.vault(cjk, 6000)
	rare := cjk.rare(func(word string) bool { return len([]rune(word)) == 2 })
	v.compare("2 CJK characters, cold", v.cold, rare, goal{})
	v.compare("2 CJK characters, warm", v.warm, rare, goal{})
	v.compare("1 CJK character, warm", v.warm, []string{"龘", "龍", "龜"}, goal{})
	v.memory()
	v.close()
}

// vault is a rig whose folder is full of notes.
type vault struct {
	*rig
	notes, bytes int
}

func (b *bench) vault(l *language, notes int) *vault {
	own := &bench{ctx: b.ctx, report: b.report} // so that it can be cleared away early
	b.cleanups = append(b.cleanups, own.close)
	v := &vault{rig: own.rig(), notes: notes}
	for i := range notes {
		note := l.note(200 + i%50*150)
		v.write(fmt.Sprintf("Notes/%d/%d/Note %d.md", i%10, i/10%(notes/500), i), note)
		v.bytes += len(note)
	}
	// Search does not index a file until it is three seconds old, and the disk should be at rest.
	v.run("sync")
	<-time.After(4 * time.Second)
	return v
}

// compare asks another of the queries in each round.
func (v *vault) compare(work string, search func(query string) (sample, workspace.Matches), queries []string, g goal) {
	var round int
	var found workspace.Matches
	v.report.compare(fmt.Sprintf("search %d, %s", v.notes, work), slowRounds, func() (s sample) {
		round++
		s, found = search(queries[round%len(queries)])
		return s
	}, "ripgrep", func() sample {
		rg := v.command("rg", "--ignore-case", "--fixed-strings", "--count", found.Query, v.path("Notes"))
		began := time.Now()
		out, err := rg.Output()
		s := took(time.Since(began))
		if rg.ProcessState.ExitCode() != 1 { // which is for no match
			check(err)
		}
		lines := 0
		for line := range strings.Lines(string(out)) {
			lines += must(strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, ':')+1:])))
		}
		if len(found.Hits) != min(lines, 20) || found.Truncated != (lines > 20) {
			check(fmt.Errorf("search found %q on %d lines, and ripgrep on %d", found.Query, len(found.Hits), lines))
		}
		return s
	}, g)
}

func (v *vault) warm(query string) (s sample, found workspace.Matches) {
	s = timed(func() {
		check(json.Unmarshal(v.call("workspace.search", map[string]any{"query": query}).Output, &found))
	})()
	return s, found
}

// cold is the first search of a fresh gateway.
func (v *vault) cold(query string) (sample, workspace.Matches) {
	v.stop()
	v.start()
	v.agent.URL = v.owner.URL
	must(v.agent.Token(v.ctx, "workspace.search"))
	return v.warm(query)
}

// memory reports all that the gateway holds between searches, and the most it held.
func (v *vault) memory() {
	if runtime.GOOS != "linux" {
		return
	}
	busy := v.megabytes("RssAnon")
	<-time.After(5 * time.Second)
	v.row(fmt.Sprintf("  anonymous memory, %d MB of notes", v.bytes/1e6), fmt.Sprintf("%.1f MB", v.megabytes("RssAnon")),
		fmt.Sprintf("while searching %.1f MB", busy), "", "")
}

// language is made-up words that are used as real ones are: by Zipf's law, with the
// short ones the most common. A small vocabulary would flatter any index.
type language struct {
	random *rand.Rand
	// words start with the most common.
	words       []string
	zipf        *rand.Zipf
	space, stop string
}

const vocabularySize = 100_000

func newLanguage(space, stop string, coin func(random *rand.Rand, rank int) string) *language {
	random := rand.New(rand.NewPCG(1, 2))
	l := &language{random: random, zipf: rand.NewZipf(random, 1.05, 2.7, vocabularySize-1), space: space, stop: stop}
	for known := map[string]bool{}; len(l.words) < vocabularySize; {
		if word := coin(random, len(l.words)); !known[word] {
			known[word], l.words = true, append(l.words, word)
		}
	}
	return l
}

// englishLike has about the letter frequencies of English, and now and then an accent.
func englishLike() *language {
	vowels, consonants := []rune(strings.Repeat("eeeeeaaaoooiiiu", 12)+"é"), []rune("tttttnnnnsssshhhrrrrddlllccmmwfgyppbvk")
	return newLanguage(" ", ". ", func(random *rand.Rand, rank int) string {
		word := make([]rune, len(strconv.Itoa(rank))+1+random.IntN(min(2+rank/100, 6))-random.IntN(min(1+rank/1000, 3)))
		vowel := random.IntN(3) == 0
		for i := range word {
			letters := consonants
			if vowel {
				letters = vowels
			}
			word[i], vowel = letters[random.IntN(len(letters))], vowel == (random.IntN(5) == 0)
		}
		return string(word)
	})
}

// cjkLike has no spaces. Its common words are kana, and the rest are made of 5,000 Han characters.
func cjkLike() *language {
	return newLanguage("", "。", func(random *rand.Rand, rank int) string {
		if rank < 40 {
			return string('ぁ' + random.Int32N(83))
		}
		word := make([]rune, 1+random.IntN(3))
		for i := range word {
			word[i] = '一' + random.Int32N(1+random.Int32N(5000))
		}
		return string(word)
	})
}

func (l *language) note(size int) []byte {
	var text []byte
	for first := true; len(text) < size; {
		word := []rune(l.words[l.zipf.Uint64()])
		if first {
			copy(word, []rune(strings.ToUpper(string(word[0]))))
		}
		text = append(text, string(word)...)
		switch first = l.random.IntN(14) == 0; {
		case !first:
			text = append(text, l.space...)
		case l.random.IntN(3) == 0:
			text = append(text, l.stop+"\n\n"...)
		default:
			text = append(text, l.stop...)
		}
	}
	return text
}

// rare returns words that are too rare for their hits to end a search early: the
// last of the vocabulary that are in no other word.
func (l *language) rare(fits func(string) bool) (words []string) {
	all := strings.Join(l.words, " ")
	for _, word := range slices.Backward(l.words) {
		if fits(word) && strings.Count(all, word) == 1 {
			if words = append(words, word); len(words) == slowRounds {
				break
			}
		}
	}
	return words
}

// phrases returns runs of four common words, each of which is in most notes.
func (l *language) phrases() (phrases []string) {
	for i := range slowRounds {
		phrases = append(phrases, strings.Join(l.words[5+i:9+i], l.space))
	}
	return phrases
}
