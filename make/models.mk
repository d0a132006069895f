# A real llama.cpp and a real Ollama, with a small real model. It needs micromamba,
# and downloads about 500 MB into MODELS the first time.
# EVAL=FILE also scores the model on the requests in FILE that are not labelled plain.

MODELS ?= $(HOME)/.cache/reeve-models
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
HF_ENDPOINT ?= https://huggingface.co

MODEL_FILES := $(addprefix $(MODELS)/$(MODEL)/,config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors)

.PHONY: test-models

test-models: $(MODELS)/ollama $(MODELS)/llama.cpp $(MODEL_FILES)
	nice -n 3 $(GO) test -tags models -count=1 -timeout 60m -v -run Real ./test/model \
		-servers '$(MODELS)' -weights '$(MODELS)/$(MODEL)' $(if $(EVAL),-eval '$(abspath $(EVAL))')

# Each has an environment of its own: beside llama.cpp's ggml libraries, Ollama crashes as it loads a model.
$(MODELS)/ollama $(MODELS)/llama.cpp:
	micromamba create -y -p '$@' -c conda-forge '$(@F)=*=cpu*'

$(MODEL_FILES):
	curl -fsSL --create-dirs -o '$@.part' '$(HF_ENDPOINT)/$(MODEL)/resolve/main/$(@F)'
	mv '$@.part' '$@'

# The official Python client of MCP, from PyPI, against `reeve mcp`.
.PHONY: test-clients
test-clients: $(MODELS)/mcp
	$(GO) test -tags models -count=1 -run RealPython ./test/mcp -python '$(MODELS)/mcp/bin/python'

$(MODELS)/mcp:
	python3 -m venv '$@' && '$@/bin/pip' install -q 'mcp>=2'
