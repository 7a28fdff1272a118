paddock_test(fence paddock::sandbox)
