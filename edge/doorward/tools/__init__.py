"""What an owner runs beside the door: check, bench, evaluate, doctor, model updates and staged visitors."""
