mpiemu_library(base PUBLIC fmt::fmt Boost::headers PRIVATE ${CMAKE_DL_LIBS})
