# make vm: reeve's package on Debian's own kernel under QEMU, with a TPM. It needs root, and no KVM.

.PHONY: vm

vm: needs
	command -v qemu-system-x86_64 >/dev/null || apt-get -qq install --no-install-recommends -y qemu-system-x86
	$(GO) test ./test/vm -count=1 -timeout 120m -v -boot
