{ version = "1.0"; kernel = "6.12"; }
