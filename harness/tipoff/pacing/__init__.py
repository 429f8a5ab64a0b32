"""What happens at which tick: faults, the users' doings, and which mail is due.

None of it does I/O. The simulator and the cluster follow the same plan, which is why their counts agree.
"""
