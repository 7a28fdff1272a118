paddock_test(store paddock::events paddock::migrations SQLiteCpp)
