package nixos

import _ "reeve/test/apart"
