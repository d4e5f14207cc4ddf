"""What commands and programs call: a module for each job. `trek` exports the public part."""
