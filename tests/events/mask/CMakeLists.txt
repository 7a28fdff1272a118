paddock_test(mask paddock::events)
