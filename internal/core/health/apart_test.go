package health

import _ "reeve/test/apart"
