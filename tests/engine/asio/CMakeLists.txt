paddock_test(asio paddock::engine Boost::headers)
