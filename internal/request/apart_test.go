package request

import _ "reeve/test/apart"
