// Package assets holds the icons. packaging/icons.sh renders them from their SVG files.
package assets

import "embed"

//go:embed icons/*.png
var icons embed.FS

// Icon returns the PNG of that name, which is one of the package's own.
func Icon(name string) []byte {
	png, err := icons.ReadFile("icons/" + name + ".png")
	if err != nil {
		panic(err)
	}
	return png
}
