# A test of GPU code is built once for each entry: name -> the dependency that holds libdwt and Check's main().
device_variants = {}
