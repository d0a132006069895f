package apt

import _ "reeve/test/apart"
