package genome

// An AppImage is one file of one release, pinned by its hash.
type AppImage struct {
	URL          string `json:"url"`
	Hash         string `json:"hash"` // SHA-256, in SRI form
	Size         int64  `json:"size"`
	Architecture string `json:"architecture"`
	Name         string `json:"name"` // for display
	Version      string `json:"version"`
}
