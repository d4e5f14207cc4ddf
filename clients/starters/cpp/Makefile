CXXFLAGS ?= -O2 -Wall -Wextra

build/bot: $(wildcard *.cpp *.hpp) Makefile
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) -o $@ $(filter %.cpp,$^)
