package keeper

import _ "reeve/test/apart"
