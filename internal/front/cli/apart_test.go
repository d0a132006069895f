package cli

import _ "reeve/test/apart"
