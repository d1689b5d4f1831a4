bida_test(engine
  SOURCES background_test.cpp damage_test.cpp file_sweep_test.cpp
          followers_test.cpp large_groups_test.cpp pipeline_test.cpp
          presence_test.cpp round_trips_test.cpp scale_test.cpp slices_test.cpp turns_test.cpp
  LINK bida_engine bida_journal)
