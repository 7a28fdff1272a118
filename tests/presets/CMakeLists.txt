paddock_test(presets paddock::presets)
