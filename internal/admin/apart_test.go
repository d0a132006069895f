package admin

import _ "reeve/test/apart"
