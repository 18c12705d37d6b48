"""What a results folder holds: its description, its raw rows and the files made from them."""
