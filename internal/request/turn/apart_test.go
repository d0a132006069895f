package turn

import _ "reeve/test/apart"
