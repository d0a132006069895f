package chat

import _ "reeve/test/apart"
