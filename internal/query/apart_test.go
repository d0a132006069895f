package query

import _ "reeve/test/apart"
