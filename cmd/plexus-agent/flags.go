package main

import (
	"regexp"
	"strings"
)

// options is a parsed command line.
type options struct {
	url, agent, purpose, input, save              string
	json, noWait, help, version, allowCrossSource bool
	reenroll                                      bool
	// words are the command and its arguments.
	words []word
}

type word struct {
	text string
	// literal is set after "--", where nothing is a flag or a key=value.
	literal bool
}

// An argument is often an agent's own text. Only this shape is a flag, so that
// "-5", "- buy milk" and front matter pass as they are, which the flag libraries
// would refuse.
var flagShape = regexp.MustCompile(`^--[a-zA-Z][\w-]*(=|$)`)

func parseOptions(args []string) (options, error) {
	var o options
	values := map[string]*string{"--url": &o.url, "--agent": &o.agent, "--purpose": &o.purpose, "--input": &o.input, "--save": &o.save}
	switches := map[string]*bool{
		"--json": &o.json, "--no-wait": &o.noWait, "--help": &o.help, "-h": &o.help, "--version": &o.version,
		"--allow-cross-source": &o.allowCrossSource, "--reenroll": &o.reenroll,
	}
	for literal := false; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case literal || (arg != "--" && arg != "-h" && !flagShape.MatchString(arg)):
			o.words = append(o.words, word{arg, literal})
		case arg == "--":
			literal = true
		case switches[name] != nil && hasValue:
			return o, usagef("%s takes no value.", name)
		case switches[name] != nil:
			*switches[name] = true
		case values[name] == nil:
			return o, usagef("There is no flag %s. Give a field as %s=VALUE, or put -- before an argument that is only text.", name, name[2:])
		case *values[name] != "":
			return o, usagef("%s is given twice.", name)
		default:
			if !hasValue && len(args) > 0 {
				value, args = args[0], args[1:]
			}
			if value == "" && name != "--purpose" {
				return o, usagef("%s needs a value.", name)
			}
			*values[name] = value
		}
	}
	return o, nil
}
