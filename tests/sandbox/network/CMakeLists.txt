paddock_test(network paddock::sandbox Boost::headers)
paddock_test_isolated(network)

# The levels once more, as an ordinary user who can make no namespace, as in most containers.
add_test(NAME network_without_namespaces
         COMMAND bwrap --unshare-user --disable-userns --uid 1000 --gid 1000 --unshare-net
                 --die-with-parent --dev-bind / / $<TARGET_FILE:network_test> --gtest_brief=1
                 --gtest_filter=*Levels*/landlock:*Brokered*/landlock)
set_tests_properties(network_without_namespaces PROPERTIES TIMEOUT 600)
