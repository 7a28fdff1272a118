paddock_test(transfer paddock::engine zstd::libzstd_static)
