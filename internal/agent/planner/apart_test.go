package planner

import _ "reeve/test/apart"
