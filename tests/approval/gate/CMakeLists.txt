paddock_test(gate paddock::approval)
