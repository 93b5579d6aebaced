"""What other languages call a password or a key, in lower case."""

FOREIGN_PASSWORDS = (
    *("passwort", "kennwort", "mot de passe", "mot_de_passe", "motdepasse", "contraseña"),
    *("contrasena", "senha", "wachtwoord", "lösenord", "passord", "adgangskode", "salasana"),
    *("hasło", "haslo", "heslo", "jelszó", "parola", "şifre", "kata sandi", "mật khẩu", "пароль"),
    *("密码", "密碼", "口令", "パスワード", "비밀번호"),
)
FOREIGN_SECRETS = (
    *("schlüssel", "geheimnis", "jeton", "passe", "clé", "clave", "chave", "chiave", "segredo"),
    *("токен", "ключ", "секрет", "密钥", "秘钥", "令牌", "トークン", "キー", "토큰"),
)
