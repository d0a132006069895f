package apps

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"io"
	"os"
	"syscall"
)

// The limits of an icon.
const (
	maxIconBytes = 1 << 20
	maxIconSide  = 256
)

// readIcon returns a PNG from within a folder, or nil. No name and no link leads out of the
// folder. It is decoded here, so that none of GTK's loaders reads a stranger's file.
func readIcon(folder, name string) *image.NRGBA {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxIconBytes))
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || max(size.Width, size.Height) > maxIconSide {
		return nil
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	icon := image.NewNRGBA(picture.Bounds())
	draw.Draw(icon, icon.Rect, picture, image.Point{}, draw.Src)
	return icon
}
