format_fixture = static_library('format-fixture', 'fixture.c', 'editing.c', dependencies: support_dep)

foreach source : files('test_damage.c', 'test_round_trip.c', 'boxes/test_boxes.c', 'markers/test_markers.c',
  'packets/test_packets.c', 'packets/test_progression.c')
  name = fs.stem(source).replace('test_', 'format-').replace('_', '-')
  test(name, executable(name, source, link_with: format_fixture, dependencies: host_test_dep), suite: 'cpu')
endforeach
