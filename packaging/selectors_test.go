//go:build checkdarwin

// Package packaging_test checks what can be checked of the macOS app without a Mac.
package packaging_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "plexus/darwin" // for its declarations
	"plexus/darwin/objc"
)

func (a *api) check(d objc.Declaration) error {
	if a.classes[d.Class] == nil {
		return fmt.Errorf("there is no class %s", d.Class)
	}
	parts := strings.Split(strings.TrimSuffix(d.Selector, ":"), ":")
	name := parts[0]
	for _, part := range parts[1:] {
		name += capital(part)
	}
	prefix := map[bool]string{true: "+"}[d.OfClass]
	members := a.find(d.Class, prefix+name)
	switch {
	case members == nil:
		return errors.New("the class has no such method")
	case !bytes.Contains(a.binary, []byte("\x00"+d.Selector+"\x00")):
		return errors.New("no selector is spelt so")
	case members[0].isProperty && a.find(d.Class, prefix+"is"+capital(name)) != nil:
		return errors.New("the getter of this property starts with is")
	}
	var err error
	for _, m := range members {
		if err = fits(d, m); err == nil {
			break
		}
	}
	return err
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func fits(d objc.Declaration, m member) error {
	arguments, parameters := d.Arguments(), m.parameters
	colons := strings.Count(d.Selector, ":")
	if d.Fails() {
		if len(parameters) == 0 || parameters[len(parameters)-1] != "interop.PointerConvertible" || m.result != "boolean" {
			return errors.New("it does not fail with an NSError")
		}
		parameters, colons = parameters[:len(parameters)-1], colons-1
	}
	if len(arguments) != len(parameters) || len(arguments) != colons {
		return fmt.Errorf("it takes %q", m.parameters)
	}
	for i, argument := range arguments {
		mayBeNil := argument == reflect.TypeFor[objc.Maybe]()
		if !crosses(argument, parameters[i]) || (mayBeNil && !strings.HasSuffix(parameters[i], "| null")) {
			return fmt.Errorf("argument %d is %s, not %s", i+1, parameters[i], argument)
		}
	}
	if d.Type.NumOut() == 1 && !d.Fails() && !crosses(d.Type.Out(0), m.result) {
		return fmt.Errorf("it gives %s, not %s", m.result, d.Type.Out(0))
	}
	return nil
}

// crosses reports whether a Go type stands for a type of the metadata.
func crosses(t reflect.Type, theirs string) bool {
	theirs = strings.TrimSuffix(theirs, " | null")
	isNumber := theirs == "number" || strings.HasPrefix(theirs, "interop.Enum<")
	parameters, isBlock := strings.CutSuffix(strings.TrimPrefix(theirs, "("), ") => void")
	switch reflect.Zero(t).Interface().(type) {
	case objc.ID, objc.Maybe:
		return !isNumber && !isBlock && !slices.Contains([]string{"boolean", "void", "interop.PointerConvertible"}, theirs)
	case string, objc.Selector:
		return theirs == "string"
	case int:
		return isNumber
	case bool:
		return theirs == "boolean"
	case time.Time:
		return theirs == "NSDate"
	case []objc.ID:
		return strings.HasPrefix(theirs, "NSArray")
	case objc.Block:
		return isBlock
	}
	return isBlock && t.Kind() == reflect.Func && t.NumOut() == 0 &&
		slices.EqualFunc(slices.Collect(t.Ins()), parameterTypes(parameters), crosses)
}

func (a *api) checkConstant(c objc.Constant) error {
	if value, ok := a.enums[c.Enumeration][c.Name]; !ok || value != c.Value {
		return fmt.Errorf("%s has %v", c.Enumeration, a.enums[c.Enumeration])
	}
	return nil
}

// plumbingSelectors returns those that the objc package itself sends, undeclared.
func plumbingSelectors(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("../darwin/objc/*.go")
	require.NoError(t, err)
	sent := regexp.MustCompile(`(?:send\(.*?, |\]\(\w+, |const \w+ = |true: |false: )"([a-z][\w:]+)"`)
	var selectors []string
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range sent.FindAllStringSubmatch(string(source), -1) {
			selectors = append(selectors, found[1])
		}
	}
	require.Contains(t, selectors, "dateWithTimeIntervalSince1970:")
	return slices.Compact(slices.Sorted(slices.Values(selectors)))
}

func TestEveryClassSelectorAndEnumIsApples(t *testing.T) {
	a := loadAPI(t)
	declarations, constants := objc.Declared()
	require.Greater(t, len(declarations), 100)
	for _, d := range declarations {
		assert.NoError(t, a.check(d), d.String())
	}
	for _, c := range constants {
		assert.NoError(t, a.checkConstant(c), c.Name)
	}
	plumbing := plumbingSelectors(t)
	for _, selector := range plumbing {
		assert.True(t, bytes.Contains(a.binary, []byte("\x00"+selector+"\x00")), selector)
	}
	t.Logf("checked %d methods, %d selectors of the plumbing and %d enum values", len(declarations), len(plumbing), len(constants))

	t.Run("planted mistakes are caught", func(t *testing.T) {
		type id = objc.ID
		planted := func(class, selector string, f any) objc.Declaration {
			return objc.Declaration{Class: class, Selector: selector, Type: reflect.TypeOf(f)}
		}
		require.NoError(t, a.check(planted("EKEvent", "setTitle:", func(id, string) {})))
		for mistake, d := range map[string]objc.Declaration{
			"a misspelling":      planted("EKEvent", "setTitel:", func(id, string) {}),
			"a missing colon":    planted("EKEvent", "setTitle", func(id, string) {}),
			"a misplaced colon":  planted("EKEventStore", "saveEventSpan:commit:error:", func(id, id, int, bool) error { return nil }),
			"a property's name":  planted("EKEvent", "allDay", func(id) bool { return false }),
			"the wrong class":    planted("EKReminder", "startDate", func(id) time.Time { return time.Time{} }),
			"an unknown class":   planted("EKEvents", "title", func(id) string { return "" }),
			"a class method":     planted("EKEvent", "eventWithEventStore:", func(id, id) id { return 0 }),
			"the wrong argument": planted("EKEvent", "setAllDay:", func(id, string) {}),
			"the wrong result":   planted("EKEvent", "startDate", func(id) string { return "" }),
			"a forbidden nil":    planted("EKEvent", "setCalendar:", func(id, objc.Maybe) {}),
			"the wrong block":    planted("EKEventStore", "requestFullAccessToEventsWithCompletion:", func(id, func(bool)) {}),
		} {
			assert.Error(t, a.check(d), mistake)
		}
		assert.Error(t, a.checkConstant(objc.Constant{Enumeration: "EKSpan", Name: "ThisEvent", Value: 1}))
	})
}
