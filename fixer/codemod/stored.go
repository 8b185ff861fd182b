package codemod

// These rules have no patch, because the weak form is part of data that is
// already stored or of a protocol that another party speaks.

func keepHash(*fix) error {
	return advise("another algorithm would not match the hashes that are already stored or that others compute: " +
		"accept both for a time and rehash on use, for passwords with scrypt or Argon2")
}

func keepCipher(*fix) error {
	return advise("another cipher could not read what is already encrypted: decrypt and encrypt it again in a migration")
}

func keepStoredPasswords(*fix) error {
	return advise("hashing new passwords alone would lock out every stored one: hash the stored ones and change the check in the same release")
}
