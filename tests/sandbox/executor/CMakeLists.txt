paddock_test(executor paddock::sandbox)
