package plain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"plexus/gateway/plain"
)

func TestHostileTextShowsAsText(t *testing.T) {
	const hostile = "a\x1b[2J\u202e\u200b\u009b b\r\n世"
	assert.Equal(t, "a[2J b 世", plain.Line(hostile, 20))
	assert.Equal(t, `a\x1b[2J\u202e\u200b\u009b b\r`+"\n世", plain.Escape(hostile))
}

func TestALineLosesItsEndAndAPathItsMiddle(t *testing.T) {
	assert.Equal(t, "世界世…", plain.Line("世界世界世界", 4))
	assert.Equal(t, "Work…plan.md", plain.Path("Work/a/long/way/down/plan.md", 12))
}
