package policy

// Automatic is the principal of the updates that the owner approved once. Unlike the others it acts unasked, so it
// is not Valid: no caller can claim it, and Decide refuses it. Package keeper/automatic has its rules.
const Automatic Principal = "automatic"
