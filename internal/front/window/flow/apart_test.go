package flow

import _ "reeve/test/apart"
