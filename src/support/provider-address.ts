export const PROVIDER_ADDRESS = "terraform.local/local/eks";
