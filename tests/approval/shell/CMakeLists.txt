paddock_test(shell paddock::approval)
