package window

import (
	"reflect"
	"slices"

	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/front/window/flow"
)

// kinds are the providers, in window.ui's order.
func kinds() []model.Kind { return []model.Kind{"", model.Ollama, model.OpenAI, model.Anthropic} }

func (v *view) kind() model.Kind {
	return kinds()[v.get("kind").Call("adw_combo_row_get_selected").Int()]
}

func (v *view) connectSettings() {
	active := func(name string) bool { return v.get(name).Call("gtk_switch_get_active").Bool() }
	v.on("kind", "notify::selected", func() {
		v.get("url").Set("text", "") // one provider's address is never another's
		v.get("cloud").Set("active", false)
		v.invalidate()
	})
	v.on("save", "clicked", func() {
		chosen := provider.Settings{Kind: v.kind(), Model: v.get("model").Text(), URL: v.get("url").Text(), Cloud: active("cloud")}
		v.flow.SetProvider(chosen, v.get("key").Text())
		v.get("key").Set("text", "")
	})
	v.on("remove-key", "clicked", v.flow.RemoveKey)
	v.on("export", "clicked", func() { v.flow.Export(v.get("folder").Text(), active("signed")) })
	v.on("airgap", "notify::active", func() { v.flow.SetAirgap(active("airgap")) })
}

func (v *view) drawSettings(s flow.State) {
	if p := s.Settings.Provider; p != v.shown.Settings.Provider {
		v.get("kind").Call("adw_combo_row_set_selected", max(0, slices.Index(kinds(), p.Kind)))
		v.get("model").Set("text", p.Model)
		v.get("url").Set("text", p.URL)
		v.get("cloud").Set("active", p.Cloud)
	}
	for _, name := range []string{"model", "url", "cloud-row", "key"} {
		v.get(name).Set("visible", v.kind() != "")
	}
	v.get("stored-key").Set("visible", s.Settings.Key)
	if s.Saving == 0 {
		v.get("airgap").Set("active", s.Settings.Airgap)
	}
	if !reflect.DeepEqual(s.Notice, v.shown.Notice) {
		noticed := s.Notice.Title+s.Notice.Text != ""
		v.get("noticed").Set("visible", noticed)
		if v.fill("notice"); noticed {
			v.fill("notice", v.item(s.Notice))
		}
	}
}
